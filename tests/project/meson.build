python_tests += {
  'project-docs': files('test_docs.py'),
  'project-install': files('test_install.py'),
  'project-layers': files('test_layers.py'),
  'project-translation': files('test_translation.py'),
}
