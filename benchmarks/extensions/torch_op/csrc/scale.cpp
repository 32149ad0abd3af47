#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>

void launch_scale(float* values, float factor, int count, cudaStream_t stream);

torch::Tensor scale(const torch::Tensor& values, double factor) {
  if (!values.is_cuda()) return values * factor;
  auto result = values.contiguous().clone();
  launch_scale(result.data_ptr<float>(), factor, result.numel(), at::cuda::getCurrentCUDAStream());
  return result;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scale", &scale); }
