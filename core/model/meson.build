core_sources += files(
  'mr-component-specs.c',
  'mr-datastore.c',
  'mr-dependency.c',
  'mr-mapping.c',
  'mr-object-specs.c',
  'mr-object.c',
  'mr-project.c',
  'mr-property.c',
)
