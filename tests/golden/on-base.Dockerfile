# tensorflow 2.9.3, Python 3.10, CPU only
#
# Rendered by envbuild from envbuild.lock, which gives the sha256 of every file that goes in.
# It needs no network and no registry:
#
#   docker build --network none --tag envbuild:tf2.9.3-cpu-py3.10 .

# Your own image, company/base:1.
FROM company/base@sha256:cae662172fd450bb0cd710a769079c05bfc5d8e35efa6576edc7d0377afdd4a2 AS own-image
USER root

# What the environment needs from the system.
FROM own-image AS base
RUN touch /tmp/start \
 && echo /usr/local/cuda/lib64 > /etc/ld.so.conf.d/cuda.conf \
 && install --directory --mode 1777 /home/user /work \
 && mkdir /tmp/layer \
 && cp --archive --parents /etc/ld.so.conf.d/cuda.conf /tmp/layer \
 && install --directory --mode 1777 /tmp/layer/home/user /tmp/layer/work

# Python 3.10, from conda-forge. Bytecode is compiled now, since only root could write it later.
# compileall fails only on templates and Python 2 files, which nothing imports.
FROM own-image AS python
COPY --from=base /tmp/layer /
ADD installers.tar /
COPY conda /tmp/conda
COPY scripts /tmp/scripts
RUN mkdir -p /opt/python/conda-meta \
 && touch /opt/python/conda-meta/history \
 && micromamba install --yes --quiet --offline --always-copy --root-prefix /tmp/mamba \
        --prefix /opt/python --file /tmp/conda/explicit.txt \
 && rm -rf /opt/python/conda-meta /opt/python/man \
           /opt/python/share/doc /opt/python/share/info /opt/python/share/man \
 && find /opt/python -name __pycache__ -prune -exec rm -r {} + \
 && find /opt/python -name '*.py' -exec touch --date @946684800 {} + \
 && { find /opt/python -name '*.py' -print0 | LC_ALL=C sort -z \
    | PYTHONHASHSEED=0 xargs -0 -r -n 500 -P 1 /opt/python/bin/python -B -m compileall -qq || true; } \
 && PYTHONHASHSEED=0 /opt/python/bin/python -B /tmp/scripts/stable_bytecode.py /opt/python

# The frameworks and their dependencies, gathered apart to become a layer of their own.
FROM python AS framework
COPY wheels /tmp/wheels
COPY scripts /tmp/scripts
RUN PYTHONDONTWRITEBYTECODE=1 uv pip install --python /opt/python/bin/python --prefix /tmp/layer --no-installer-metadata \
        --offline --no-cache --no-index --find-links /tmp/wheels \
        --no-deps --require-hashes --requirements /tmp/wheels/requirements.txt \
 && rm -f /tmp/layer/.lock \
 && /opt/python/bin/python -B /tmp/scripts/strip_symbols.py /tmp/layer/lib/python3*/site-packages/tensor[fb]* \
 && find /tmp/layer -name __pycache__ -prune -exec rm -r {} + \
 && find /tmp/layer -name '*.py' -exec touch --date @946684800 {} + \
 && { find /tmp/layer -name '*.py' -print0 | LC_ALL=C sort -z \
    | PYTHONHASHSEED=0 xargs -0 -r -n 500 -P $(nproc) /opt/python/bin/python -B -m compileall -qq || true; } \
 && PYTHONHASHSEED=0 /opt/python/bin/python -B /tmp/scripts/stable_bytecode.py /tmp/layer

# The image itself. What changes least comes first, so that images share their largest layers.
FROM own-image
COPY --from=base /tmp/layer /
COPY --from=python /opt/python /opt/python
COPY --from=framework /tmp/layer /opt/python
COPY envbuild.lock /etc/envbuild/envbuild.lock

# Any user id can work here: the home is writable, and USER stands in for an entry in /etc/passwd.
ENV HOME=/home/user \
    USER=user \
    LANG=C.UTF-8 \
    PATH=/opt/python/bin:/company/bin:/usr/bin:/bin

WORKDIR /work
CMD ["python"]
LABEL org.opencontainers.image.title=envbuild \
      org.opencontainers.image.version=tf2.9.3-cpu-py3.10 \
      org.opencontainers.image.description="tensorflow 2.9.3, Python 3.10, CPU only" \
      envbuild.format=1 \
      envbuild.builder=2 \
      envbuild.name=tf2.9.3-cpu-py3.10 \
      envbuild.recipe=e1d8e552330911f9f779f85b6f2c00a15e790dcc3fbb3b28f5da1d660a30c5b8 \
      envbuild.lock=d0f72f591db8e78edc7cb3424c3a285988e0bdfaf5ca263e457b9e42272ec1af \
      envbuild.frameworks=tensorflow=2.9.3 \
      envbuild.python=3.10 \
      envbuild.cuda="" \
      envbuild.cudnn="" \
      envbuild.driver="" \
      envbuild.cards="" \
      envbuild.cards.jit=""
