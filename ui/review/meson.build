ui_sources += files(
  'mr-change-list.c',
  'mr-changes-view.c',
  'mr-lineage-view.c',
  'mr-link-view.c',
  'mr-linker.c',
  'mr-mapping-change.c',
  'mr-releases-view.c',
  'mr-review-actions.c',
  'mr-review-panel.c',
  'mr-review-widgets.c',
  'mr-test-page.c',
  'mr-test-results.c',
  'mr-test-steps.c',
)
ui_sources += import('gnome').compile_resources(
  'review-resources',
  'review.gresource.xml',
  c_name: 'mr_review',
)
