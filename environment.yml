# Everything that builds and runs hpp, for machines without root (docs/embedding.md).
name: hpp
channels:
  - conda-forge
  - nodefaults
dependencies:
  # GCC 12 is the newest that every supported nvcc, from 12.1 on, takes as its host compiler.
  - gcc=12
  - gxx=12
  - gcc_linux-64=12
  - gxx_linux-64=12
  - meson
  - ninja
  - pkg-config
  - cli11
  - eigen=3.4
  - fftw
  - fmt
  - hdf5=*=nompi*
  - libboost-devel
  - libdeflate
  - libtiff
  - libzip
  - nlohmann_json
  - pugixml
  - tomlplusplus
  - xsimd
  - yaml-cpp
  - zlib
  - python>=3.11
  - h5py
  - matplotlib-base
  - meson-python
  - nanobind
  - numpy
  - pip
