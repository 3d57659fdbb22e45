"""A launch in an answer's own host code is used, or the report says why not."""

import pytest
from gpulab_grader import grade
from gpulab_grader.exercise import catalog, host_launches
from gpulab_grader.exercise.projects import Project
from gpulab_grader.judge.submissions import own_launches
from grader_answers import INDEX, vector_add

ADD = vector_add(f"{INDEX} if (i < n) out[i] = a[i] + b[i];")
BY_64 = ADD.replace("blockDim.x", "64")  # right only in blocks of 64
OF_A_SIZE = "template <int SIZE>" + ADD.replace("blockDim.x", "SIZE")
SOLVE = "void solve(const float* a, const float* b, float* out, int n) { vector_add<<<%s>>>(a, b, out, n); }\n"
MAIN = "int main() { float *x, *y, *z; int N = 1024; %s; vector_add<<<%s>>>(x, y, z, N); }\n"


def graded(source, exercise="vector-add", dialect="cuda"):
    return grade(exercise, source, dialect, seed=1, device="sim", sandbox="none")


@pytest.mark.parametrize(
    "source, verdict, words",
    [
        (BY_64 + SOLVE % "(n + 63) / 64, 64", "passed", "at line 4. It was used"),
        (BY_64 + MAIN % ("dim3 block(64), grid((N - 1) / block.x + 1)", "grid, block"), "passed", "It was used"),
        (BY_64 + MAIN % ("", "16, 64"), "passed", "Its block was used"),
        (BY_64 + MAIN % ("dim3 b; b.x = 64; int g = N / 64; if (N % 64) g++", "g, b"), "passed", "Its block was used"),
        (
            OF_A_SIZE + (SOLVE % "(n + B - 1) / B, B").replace("{ vector_add", "{ const int B = 64; vector_add<B>"),
            "passed",
            "",
        ),
        (ADD + MAIN % ("", "N / 256, 256"), "passed", "does better with the exercise's launch"),
        (ADD + MAIN % ("int blocks = rand()", "blocks, 256"), "passed", "cannot be worked out"),
        (f"// launch: threads=n\n{ADD}" + SOLVE % "1, 1", "passed", "the launch line, line 1, comes first"),
        (ADD + SOLVE % "n / 256, 256", "wrong-answer", "It was used"),
        (ADD + SOLVE % "n, 1", "inefficient", "31 of the 32 lanes"),
        (ADD + SOLVE % "256, (n + 255) / 256", "wrong-answer", "The grid and the block are swapped"),
        (ADD + SOLVE % "4, min(1024, (n + 3) / 4)", "passed", "It was used"),
        (f"#define B 64\nconst int C = B - 1;\n// launch: grid=(n + C) / B, block=B\n{BY_64}", "passed", ""),
        (ADD + SOLVE % "(n / 2 - 1) / 64 + 1, 256", "passed", "It was used"),
    ],
    ids=range(14),
)
def test_a_launch_is_used_or_explained(source, verdict, words):
    report = graded(source)
    assert report.verdict == verdict and words in report.feedback, report.feedback


def test_numbas_launch_counts_too():
    source = (
        catalog.find("vector-add")
        .solution("numba")
        .replace("cuda.blockDim.x", "SIZE")
        .replace("\n\n\n", "\nSIZE = 64\n")
    )
    source += "\n\ndef solve(a, b, out, n):\n    vector_add[(a.size + SIZE - 1) // SIZE, SIZE](a, b, out, n)\n"
    report = graded(source, dialect="numba")
    assert report.passed and "It was used" in report.feedback


def test_an_exercise_that_sets_the_launch_says_so():
    source = catalog.find("grid-stride").solution("cuda")
    report = graded(source + "void run(float* x, float f, int n) { scale<<<9, 9>>>(x, f, n); }", "grid-stride")
    assert report.passed and "this exercise sets the launch itself" in report.feedback
    wrapped = source.replace("void scale", "void step") + "__global__ void more(float* x, float f, int n) {}\n"
    report = graded(wrapped + "void scale(float* x, float f, int n) { step<<<9, 9>>>(x, f, n); }", "grid-stride")
    assert report.verdict == "compile-error" and "`scale` is a host function here" in report.feedback


@pytest.mark.parametrize(
    "before, inside, sizes, options",
    [
        ("#define UP(a, b) (((a) + (b) - 1) / (b))\n", "", "UP(n, 128), 128", dict(grid=8, block=128)),
        ("int up(int a, int b) { return (a + b - 1) / b; }\n", "", "up(n, 300), 300", dict(grid=4, block=300)),
        ("constexpr int T = 16;\n", "dim3 b(T, T / 2), g(n / b.y, 2);", "g, b", dict(grid=(125, 2), block=(16, 8))),
        (
            "",
            "const dim3 g = {2, 3}; int s = n * sizeof(float);",
            "g, 8, s, 0",
            dict(grid=(2, 3), block=8, shared_bytes=4000),
        ),
        ("", "int g = (int)ceil(n / 256.0);", " g , 256 ", dict(grid=4, block=256)),
        ("", "dim3 b; b.y = 4; b.x = n / 100;", "1, b", dict(grid=1, block=(10, 4, 1))),
        ("", "dim3 b(8); b.y = 4;", "1, b", None),
        ("", "int g = n / 256; if (n % 256) g++;", "g, 256", None),
        ("#ifdef BIG\n#define T 32\n#else\n#define T 16\n#endif\n", "", "n / T, T", None),
        ("#define T T + T\n", "", "T, 1", None),
    ],
)
def test_a_launchs_sizes_are_worked_out_or_left_alone(before, inside, sizes, options):
    source = f"{before}__global__ void k(float* x, int n) {{}}\n"
    source += f"void run(float* x, int n) {{ {inside} k<<<{sizes}>>>(x, n); }}"
    (launch,) = host_launches.launches(Project.of(f"{source}\n// k<<<1, 1>>>(x, n);", "cuda"))
    assert (None if launch.flaw else own_launches.sizes_of(launch, [None, 1000])) == options
