#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"

using namespace tensorflow;

void twice_on_gpu(const float* in, float* out, int count);

void twice_on_cpu(const float* in, float* out, int count) {
  for (int at = 0; at < count; ++at) out[at] = 2 * in[at];
}

template <void (*twice)(const float*, float*, int)>
struct TwiceOp : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* context) override {
    const Tensor& in = context->input(0);
    Tensor* out = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, in.shape(), &out));
    twice(in.flat<float>().data(), out->flat<float>().data(), in.NumElements());
  }
};

REGISTER_OP("Twice").Input("x: float").Output("y: float");
REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_CPU), TwiceOp<twice_on_cpu>);
REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_GPU), TwiceOp<twice_on_gpu>);
