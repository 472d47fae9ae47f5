designer_sources = files('main.c')

foreach file, kind : {
  'org.millrace.Designer.desktop': ['desktop', 'applications'],
  'org.millrace.Designer.metainfo.xml': ['xml', 'metainfo'],
  'org.millrace.Designer.mime.xml': ['xml', 'mime/packages'],
}
  i18n.merge_file(
    input: data / file + '.in',
    output: file,
    type: kind[0],
    po_dir: meson.project_source_root() / 'po',
    install: true,
    install_dir: shared / kind[1],
  )
endforeach
install_data(
  data / 'icons/org.millrace.Designer.svg',
  install_dir: shared / 'icons/hicolor/scalable/apps',
)
install_man(data / 'man/millrace-designer.1')
