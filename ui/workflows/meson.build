ui_sources += files(
  'mr-step-board-input.c',
  'mr-step-board.c',
  'mr-step-box.c',
  'mr-step-editor.c',
  'mr-workflow-page.c',
  'mr-workflow-runner.c',
)
ui_sources += import('gnome').compile_resources(
  'workflows-resources',
  'workflows.gresource.xml',
  source_dir: ['.', '../../data/icons'],
  c_name: 'mr_workflows',
)
