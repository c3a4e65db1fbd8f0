if test_python.found() and not meson.is_subproject()
  test('install', test_python,
    args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_install.py')],
    env: command_env,
    depends: installed_targets, suite: 'cpu', timeout: 1800)
endif
