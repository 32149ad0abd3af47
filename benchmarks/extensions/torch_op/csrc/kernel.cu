#include <ATen/cuda/CUDAContext.h>

__global__ void scale_kernel(float* values, float factor, int count) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) values[at] *= factor;
}

void launch_scale(float* values, float factor, int count, cudaStream_t stream) {
  scale_kernel<<<(count + 255) / 256, 256, 0, stream>>>(values, factor, count);
}
