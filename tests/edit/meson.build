core_tests += {
  'edit': files('test-edit.c'),
  'edit-gesture': files('../model/mr-test-design.c', 'test-gesture.c'),
}
