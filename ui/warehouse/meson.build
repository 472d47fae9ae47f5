ui_sources += files(
  'mr-backfill-dialog.c',
  'mr-condition-editor.c',
  'mr-control-page.c',
  'mr-cross-reference-view.c',
  'mr-datastore-views.c',
  'mr-errand.c',
  'mr-form-dialog.c',
  'mr-mapping-actions.c',
  'mr-patterns.c',
  'mr-quality-view.c',
  'mr-query-group.c',
  'mr-rating-card.c',
  'mr-rejects-view.c',
  'mr-rules-view.c',
)
ui_sources += import('gnome').compile_resources(
  'warehouse-resources',
  'warehouse.gresource.xml',
  c_name: 'mr_warehouse',
)
