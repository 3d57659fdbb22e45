// run: zeros(32, i32), 4, grid=1, block=32
// says: thread (0,0,0) writes outside the block that `malloc` or `new` gave
// says: thread (0,0,0) reads outside the block
// says: thread (0,0,0) updates outside the block
__global__ void k(int* out, int n) {
    int* first = (int*)malloc(n * sizeof(int));
    int* second = new int[n];
    char* text = (char*)malloc(n + 1);
    for (int i = 0; i < n; i++) second[i] = 0;
    for (int i = 0; i <= n; i++) first[i] = i;  // BUG out-of-bounds
    out[threadIdx.x] = second[n - 5];  // BUG out-of-bounds
    atomicAdd(second + n + 3, 1);  // BUG out-of-bounds
    text[n + 1] = 0;  // BUG out-of-bounds
}
