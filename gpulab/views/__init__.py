"""Diagrams and charts, drawn from a Device, a launch, a Trace, an Estimate or a Benchmark."""
