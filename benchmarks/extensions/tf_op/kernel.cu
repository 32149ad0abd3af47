__global__ void twice_kernel(const float* in, float* out, int count) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) out[at] = 2 * in[at];
}

void twice_on_gpu(const float* in, float* out, int count) { twice_kernel<<<(count + 255) / 256, 256>>>(in, out, count); }
