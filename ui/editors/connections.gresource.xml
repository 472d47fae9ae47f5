<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer">
    <file>mr-connection-dialog.ui</file>
    <file>mr-connection-page.ui</file>
    <file>mr-datastore-page.ui</file>
    <file>mr-replicate-dialog.ui</file>
    <file>mr-table-picker.ui</file>
  </gresource>
</gresources>
