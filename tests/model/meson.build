core_tests += {
  'model-analysis': files('mr-test-design.c', 'test-analysis.c'),
  'model-completion': files('mr-test-design.c', 'test-completion.c'),
  'model-drawing': files('mr-test-design.c', 'test-drawing.c'),
  'model-lineage': files('mr-test-design.c', 'test-lineage.c'),
  'model-project': files('mr-test-design.c', 'test-project.c'),
  'model-select-export': files('mr-test-design.c', 'test-select-export.c'),
  'model-select-import': files('mr-test-design.c', 'test-select-import.c'),
}
