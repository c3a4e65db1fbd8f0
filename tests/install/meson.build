if test_python.found() and not meson.is_subproject()
  test('install', test_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_install.py')],
    env: {'HPP_BUILD': meson.project_build_root(), 'OMP_WAIT_POLICY': 'passive'},
    depends: installed_targets, suite: 'cpu', timeout: 1800)
endif
