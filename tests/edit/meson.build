core_tests += {
  'edit-recipe': files('../model/mr-test-design.c', 'test-recipe.c'),
  'edit': files('test-edit.c'),
  'edit-gesture': files('../model/mr-test-design.c', 'test-gesture.c'),
}
