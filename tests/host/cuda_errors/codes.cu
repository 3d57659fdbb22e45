// Misuses the runtime in many ways and prints each code. codes.txt is what a real GPU printed.
#include <assert.h>
#include <stdio.h>
#include <string.h>

__constant__ int table[4];
__global__ void store(int *p) { *p = 1; }
__global__ void insist(int n) { assert(n > 0); }
__global__ void give_up() { __trap(); }
__global__ void speak() { printf("from the kernel\n"); }

void show(const char *what, cudaError_t code)
{
    printf("%s: %d %s (%s)", what, code, cudaGetErrorName(code), cudaGetErrorString(code));
    printf(", then %d\n", cudaGetLastError());
}
#define TRY(...) show(#__VA_ARGS__, (__VA_ARGS__))
#define LAUNCH(...) __VA_ARGS__; show(#__VA_ARGS__, cudaPeekAtLastError())

void misuse(int *d)
{
    static int h[1024];
    int *pinned, *managed, *p, n;
    cudaMallocHost(&pinned, 1024);
    cudaMallocManaged(&managed, 1024);
    int *pointers[] = {h, pinned, managed, d};
    const char *names[] = {"host", "pinned", "managed", "device"};
    for (int from = 0; from < 4; from++)
        for (int to = 0; to < 4; to++) {
            printf("%s to %s:", names[from], names[to]);
            for (int kind = 0; kind < 5; kind++) printf(" %d", cudaMemcpy(pointers[to] + 64, pointers[from], 16, cudaMemcpyKind(kind)));
            printf("\n");
        }
    cudaGetLastError();
    TRY(cudaMemcpy(d, h, 1028, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(h, d + 1, 1024, cudaMemcpyDeviceToHost));
    TRY(cudaMemcpy(NULL, h, 4, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(NULL, NULL, 0, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(d, h, 4, cudaMemcpyKind(7)));
    TRY(cudaMemcpy2D(d, 8, h, 16, 16, 2, cudaMemcpyHostToDevice));
    TRY(cudaMemset(d, 0, 1028));
    TRY(cudaMemset(h, 0, 4));
    TRY(cudaMemset(pinned, 0, 4));
    TRY(cudaMemcpyToSymbol(table, h, 20));
    TRY(cudaMemcpyToSymbol(table, h, 8, 12));
    TRY(cudaMemcpyToSymbol("table", h, 4));
    TRY(cudaMemcpyToSymbol(table, h, 4, 0, cudaMemcpyDeviceToHost));
    TRY(cudaMemcpyFromSymbol(h, table, 4, 0, cudaMemcpyHostToDevice));
    TRY(cudaMalloc(&p, size_t(1) << 50));
    TRY(cudaMalloc(&p, 0));
    TRY(cudaMallocManaged(&p, 0));
    TRY(cudaMalloc((void **)NULL, 4));
    TRY(cudaMemPrefetchAsync(d, 4, 0));
    TRY(cudaMemPrefetchAsync(managed, 4, 99));
    TRY(cudaFree(NULL));
    TRY(cudaFree(h));
    TRY(cudaFree(d + 1));
    TRY(cudaFreeHost(d));
    TRY(cudaFree(pinned));
    TRY(cudaFree(managed));
    TRY(cudaFree(managed));
    TRY(cudaSetDevice(99));
    TRY(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 99));
    LAUNCH(store<<<1, 1025>>>(d));
    LAUNCH(store<<<0, 1>>>(d));
    LAUNCH(store<<<1, dim3(1, 1, 65)>>>(d));
    LAUNCH(store<<<dim3(1, 65536), 1>>>(d));
    LAUNCH(store<<<1, 1, 49153>>>(d));
    TRY(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
    LAUNCH(store<<<1, 1, 65536>>>(d));
    store<<<1, 2000>>>(d);
    TRY(cudaDeviceSynchronize());
    cudaEvent_t never, untimed;
    float ms;
    cudaEventCreate(&never);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    cudaEventRecord(untimed);
    TRY(cudaEventSynchronize(untimed));
    TRY(cudaEventElapsedTime(&ms, never, never));
    TRY(cudaEventElapsedTime(&ms, untimed, untimed));
    TRY(cudaEventRecord(NULL));
    TRY(cudaStreamDestroy(0));
    cudaArray_t array;
    cudaChannelFormatDesc three = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    TRY(cudaMallocArray(&array, &three, 4, 4));
}

// Some of these pointers may be null, and some may not.
void omit(int *d)
{
    size_t bytes;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphCreate(&graph, 0);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array, &format, 4, 4);
    TRY(cudaMemGetInfo(NULL, &bytes));
    TRY(cudaMemGetInfo(&bytes, NULL));
    TRY(cudaGraphExecUpdate(executable, graph, NULL));
    TRY(cudaArrayGetInfo(NULL, NULL, NULL, array));
    TRY(cudaGetChannelDesc(NULL, array));
    TRY(cudaFuncGetAttributes(NULL, store));
    TRY(cudaPointerGetAttributes(NULL, d));
    TRY(cudaLaunchKernel(store, 1, 1, NULL));
}

int main()
{
    char mode[32] = "";
    int *d, h;
    scanf("%31s", mode);
    cudaMalloc(&d, 1024);
    if (!strcmp(mode, "misuse")) return misuse(d), 0;
    if (!strcmp(mode, "omit")) return omit(d), 0;
    if (!strcmp(mode, "unwaited")) return speak<<<1, 1>>>(), 0;
    if (!strcmp(mode, "null")) store<<<1, 1>>>(NULL);
    if (!strcmp(mode, "misaligned")) store<<<1, 1>>>((int *)((char *)d + 1));
    if (!strcmp(mode, "assert")) insist<<<1, 1>>>(0);
    if (!strcmp(mode, "trap")) give_up<<<1, 1>>>();
    TRY(cudaGetLastError());
    TRY(cudaDeviceSynchronize());
    TRY(cudaGetLastError());
    TRY(cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost));
    LAUNCH(store<<<1, 1>>>(d));
    TRY(cudaFree(d));
}
