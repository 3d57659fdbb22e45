// run: zeros(4), grid=1, block=1
// check: same(new[0], [0, 5, 0, 0])
__global__ void k(float* a) {
    float one;
    asm("mov.b32 %0, 0x3f800000;" : "=f"(one));
    a[(int)(a[0] + one)] = 5;
}
