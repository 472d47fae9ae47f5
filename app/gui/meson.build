designer_sources = files('main.c')

shared = get_option('datadir')
data = meson.project_source_root() / 'data'
install_data(data / 'org.millrace.Designer.desktop', install_dir: shared / 'applications')
install_data(data / 'org.millrace.Designer.mime.xml', install_dir: shared / 'mime/packages')
install_data(
  data / 'icons/org.millrace.Designer.svg',
  install_dir: shared / 'icons/hicolor/scalable/apps',
)
