<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer">
    <file>mr-capture-view.ui</file>
    <file>mr-connection-dialog.ui</file>
    <file>mr-connection-page.ui</file>
    <file>mr-datastore-page.ui</file>
    <file>mr-path-picker.ui</file>
    <file>mr-replicate-dialog.ui</file>
    <file>mr-schema-dialog.ui</file>
    <file>mr-server-form.ui</file>
    <file>mr-table-picker.ui</file>
  </gresource>
</gresources>
