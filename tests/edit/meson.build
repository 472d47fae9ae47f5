core_tests += {
  'edit-gesture': files('../model/mr-test-design.c', 'test-gesture.c'),
}
