python_tests += {
  'project-layers': files('test_layers.py'),
}
