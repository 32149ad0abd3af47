# tensorflow 2.9.3, Python 3.10, CPU only
#
# Rendered by envbuild from envbuild.lock, which gives the sha256 of every file that goes in.
# It needs no network and no registry:
#
#   docker build --network none --tag envbuild:tf2.9.3-cpu-py3.10-code-7939f5f69a9f .

# Debian 12. debian.tar is the same packages merely unpacked: enough for dpkg to run and install them properly.
FROM scratch AS base
ADD debian.tar /
COPY debian /tmp/debian
RUN export DEBIAN_FRONTEND=noninteractive SOURCE_DATE_EPOCH=946684800 \
 && touch /var/lib/dpkg/status \
 && dpkg --force-depends --install /tmp/debian/base-passwd_*.deb \
 && dpkg --force-depends --force-unsafe-io --unpack /tmp/debian/*.deb \
 && dpkg --configure --pending \
 && grep '^deb ' /usr/share/doc/apt/examples/sources.list > /etc/apt/sources.list \
 && echo /usr/local/cuda/lib64 > /etc/ld.so.conf.d/cuda.conf \
 && install --directory --mode 1777 /home/user /work \
 && find /usr/share/doc -type f ! -name copyright -delete \
 && rm -rf /tmp/* /usr/bin/sh.distrib /usr/share/info/* /usr/share/locale/* /usr/share/man/*/* \
           /var/cache/debconf/*-old /var/cache/ldconfig/* /var/lib/dpkg/*-old /var/log/*.log

# Python 3.10, from conda-forge. Bytecode is compiled now, since only root could write it later.
# compileall fails only on templates and Python 2 files, which nothing imports.
FROM scratch AS python
ADD debian.tar /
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
FROM scratch
COPY --from=base / /
COPY --from=python /opt/python /opt/python
COPY --from=framework /tmp/layer /opt/python
COPY envbuild.lock /etc/envbuild/envbuild.lock

# Any user id can work here: the home is writable, and USER stands in for an entry in /etc/passwd.
ENV HOME=/home/user \
    USER=user \
    LANG=C.UTF-8 \
    PATH=/opt/python/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

WORKDIR /work

# The project comes last, since it changes most. The volumes can be written where the root is read-only.
ADD project.tar /
ENV NOTE="it's \"\$HOME\" \\"
VOLUME ["/tmp", "/home/user"]
CMD ["python", "train.py", "a \"b\" $c"]
LABEL org.opencontainers.image.title=envbuild \
      org.opencontainers.image.version=tf2.9.3-cpu-py3.10 \
      org.opencontainers.image.description="tensorflow 2.9.3, Python 3.10, CPU only" \
      envbuild.format=1 \
      envbuild.builder=2 \
      envbuild.name=tf2.9.3-cpu-py3.10 \
      envbuild.recipe=e1d8e552330911f9f779f85b6f2c00a15e790dcc3fbb3b28f5da1d660a30c5b8 \
      envbuild.lock=d00375aa87659ce6d632c6cff2147835d504dcad7bcda1288adbc191d33b1fca \
      envbuild.frameworks=tensorflow=2.9.3 \
      envbuild.python=3.10 \
      envbuild.carries=files \
      envbuild.code=e25e08242c8d828988835ed5665ceb0782f7ed22c35c3356ade94f9e5aedfa4b \
      org.opencontainers.image.source="" \
      org.opencontainers.image.revision=""
