"""A stand-in for NVIDIA's driver library, which lists cards and runs no GPU code, and a CDI file that attaches it."""

import json
import subprocess

_SOURCE = r"""
char *getenv(const char *);
char *strncpy(char *, const char *, unsigned long);
static const struct { const char *name; int major, minor; } cards[] = {CARDS};
static const int all = sizeof cards / sizeof *cards;
static int shown[16], count;

int cuInit(int flags) {
    const char *wanted = getenv("CUDA_VISIBLE_DEVICES");
    for (count = 0; !wanted && count < all; count++) shown[count] = count;
    for (; wanted && *wanted >= '0' && *wanted < '0' + all; wanted += wanted[1] ? 2 : 1) shown[count++] = *wanted - '0';
    return STATUS ? STATUS : count ? 0 : 100;
}
int cuGetErrorName(int status, const char **name) {
    *name = status == 100 ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
    return 0;
}
static int opened;
int cuDevicePrimaryCtxRetain(void **context, int device) { opened = device; return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuMemGetInfo_v2(unsigned long *free, unsigned long *total) {
    *total = 16ul << 30;
    *free = (opened + 1ul) << 30; /* 1 GiB on the first card, 2 on the second */
    return 0;
}
int cuDriverGetVersion(int *version) { *version = CUDA; return 0; }
int cuDeviceGetCount(int *found) { *found = count; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = shown[ordinal]; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, cards[device].name, size); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? cards[device].major : cards[device].minor;
    return 0;
}

/* The one kernel that it can stand in for: tanh of each of 64 numbers. */
char *strstr(const char *, const char *);
void *memcpy(void *, const void *, unsigned long);
float tanhf(float);
static float memory[64];
int cuModuleLoadData(void **module, const char *code) { return strstr(code, ".entry wave") ? 0 : 218; }
int cuModuleGetFunction(void **function, void *module, const char *name) { return 0; }
int cuMemAlloc_v2(float **at, unsigned long size) { *at = memory; return size == sizeof memory ? 0 : 2; }
int cuMemcpyHtoD_v2(float *at, void *from, unsigned long size) { memcpy(at, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, float *at, unsigned long size) { memcpy(to, at, size); return 0; }
int cuLaunchKernel(void *f, int gx, int gy, int gz, int bx, int by, int bz, int shared, void *s, float ***arguments) {
    for (int thread = 0; thread < bx; thread++) (*arguments[0])[thread] = tanhf((*arguments[0])[thread]);
    return 0;
}
"""


def install(directory, cards, *, cuda=13000, status=0):
    """Compile directory/libcuda.so.1. `cards` maps names to capabilities, and `status` is what cuInit gives."""
    rows = ",".join(f"{{{json.dumps(name)},{capability.replace('.', ',')}}}" for name, capability in cards.items())
    library = directory / "libcuda.so.1"
    options = [f"-DCARDS={rows}", f"-DCUDA={cuda}", f"-DSTATUS={status}"]
    command = ["gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", *options, "-o", library, "-xc", "-", "-lm"]
    subprocess.run(command, input=_SOURCE, text=True, check=True)
    return library


def describe(directory, library=None, *, names=("all",), additional_gids=False):
    """Write directory/nvidia.json. Each device sets a variable GOT_name. Toolkit 1.19.1 writes `additional_gids`."""
    edits = {"additionalGids": [44]} if additional_gids else {}
    mount = {"hostPath": str(library), "containerPath": "/usr/lib/libcuda.so.1", "options": ["ro", "bind"]}
    document = {
        "cdiVersion": "0.7.0" if additional_gids else "0.5.0",
        "kind": "nvidia.com/gpu",
        "devices": [{"name": name, "containerEdits": {"env": [f"GOT_{name}=1"], **edits}} for name in names],
        "containerEdits": {"mounts": [mount] if library else []},
    }
    (directory / "nvidia.json").write_text(json.dumps(document))
