format_sources = files('ang.cpp', 'orientation_table.cpp', 'texture_file.cpp', 'texture_keys.cpp', 'vpsc.cpp')
format_deps = []
