// run: zeros(64, i32), grid=2, block=32
// check: same(new[0], [3 * (i % 32 + 1) + 4 for i in range(64)])
__global__ void k(int* out) {
    __shared__ int* common;
    int n = threadIdx.x + 1, sum = 0;
    if (threadIdx.x == 0) common = new int[blockDim.x]();
    char* text = (char*)malloc(n);
    int* numbers = new int[n];
    int4* wide = (int4*)malloc(sizeof(int4));
    void *nothing = malloc(0), *too_much = malloc(1 << 30);
    memset(text, 1, n);
    for (int i = 0; i < n; i++) numbers[i] = 1;
    *wide = make_int4(1, 2, 3, 4);
    __syncthreads();
    atomicAdd(common + threadIdx.x, n);
    for (int i = 0; i < n; i++) sum += text[i] + numbers[i];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum + common[threadIdx.x] + wide->w;
    free(text), free(wide), free(nothing), free(too_much);
    delete[] numbers;
}
