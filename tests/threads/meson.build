if get_option('b_sanitize') == 'thread'
  executable(
    'millrace',
    'glib-order.c',
    objects: millrace.extract_all_objects(recursive: false),
    dependencies: core,
    export_dynamic: true,
  )
endif
