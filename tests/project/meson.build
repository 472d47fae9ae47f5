python_tests += {
  'project-install': files('test_install.py'),
  'project-layers': files('test_layers.py'),
}
