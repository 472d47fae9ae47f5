# For `./run test threads`: it links only under ThreadSanitizer.
executable(
  'millrace',
  'glib-order.c',
  objects: millrace.extract_all_objects(recursive: false),
  dependencies: core,
  export_dynamic: true,
  build_by_default: false,
)
