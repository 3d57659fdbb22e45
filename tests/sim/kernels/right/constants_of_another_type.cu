// run: zeros(2, i64), zeros(2), np.ones(2, i32), grid=1, block=1
// check: same(new[0], [-4, 2**32 + 4]) and same(new[1], [1.5, 0]) and same(new[2], [1, 7])
__global__ void k(long long* wide, float* x, int* n) {
    asm("mad.wide.s32 %0, %1, 4, -8;" : "=l"(wide[0]) : "r"(n[0]));
    asm("mad.wide.u32 %0, %1, 4, 0x100000000;" : "=l"(wide[1]) : "r"(n[0]));
    asm("slct.f32.s32 %0, 1.5, 2.5, %1;" : "=f"(x[0]) : "r"(n[0]));
    asm("slct.s32.f32 %0, 7, 9, %1;" : "=r"(n[1]) : "f"(x[1]));
}
