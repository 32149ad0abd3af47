# Written by envbuild. Apptainer and Singularity source this file when a container starts; other engines ignore it.
#
# --nv adds the host's libGL, libEGL and libOpenCL to the end of LD_LIBRARY_PATH, and they may need a later glibc than
# this image has. Listing the system's directories first keeps the image's own copies in use.
for _envbuild_directory in /usr/local/lib /usr/lib/x86_64-linux-gnu /usr/lib64; do
    if [ -d "$_envbuild_directory" ]; then
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$_envbuild_directory"
    fi
done
unset _envbuild_directory
