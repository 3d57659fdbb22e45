"""Names the mistake behind a launch's findings, and the mistakes that are legal and so pass every check.

Each file here is one diagnosis: it takes the evidence and the findings so far, and returns the findings after it.
"""

from dataclasses import replace

from gpulab.model.findings import Finding
from gpulab.model.traces import LaunchTrace
from gpulab.sim.diagnosis import aliases, consequences, coverage, indices, nans, overflows, precision, trees
from gpulab.sim.diagnosis.evidence import Evidence
from gpulab.sim.launch.passes import Pass

_DIAGNOSES = (indices, aliases, consequences, coverage, trees, precision)


def probe(checked: Pass) -> Finding | None:
    """A cause that takes another pass to find. The arrays must still be as they were before the launch."""
    return overflows.find(checked) or nans.find(checked)


def diagnosed(launch: LaunchTrace, checked: Pass, probed: Finding | None) -> LaunchTrace:
    evidence = Evidence(launch, checked)
    findings = consequences.under_probed(probed, launch.findings) if probed else launch.findings
    for diagnosis in _DIAGNOSES:
        findings = diagnosis.diagnose(evidence, findings)
    return replace(launch, findings=sorted(findings, key=lambda finding: finding.severity != "error"))
