if with_python
  test('Python package', interpreter,
    args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir()],
    env: {'HPP_BUILD': meson.project_build_root(), 'OMP_WAIT_POLICY': 'passive'},
    depends: installed_targets, suite: 'cpu', timeout: 1800)
endif
