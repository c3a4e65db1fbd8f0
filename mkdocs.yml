# The manual as a site; tools/site builds it. tools/site_pages.py takes the menu from the README's table of pages.
site_name: hpp
site_description: Crystal plasticity, from a texture to resolved grains
site_dir: build/site
strict: true
use_directory_urls: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, search.highlight]

extra_css: [site.css]
hooks: [tools/site_pages.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false  # The sources and stubs are enough, so nothing has to be compiled.
            filters: ["!^_", "^__(init|call|getitem|len)__$"]
            heading_level: 1
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_signature_annotations: true
            show_source: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
