<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/warehouse">
    <file>mr-condition-editor.ui</file>
    <file>mr-control-page.ui</file>
    <file>mr-cross-reference-view.ui</file>
    <file>mr-form-dialog.ui</file>
    <file>mr-quality-view.ui</file>
    <file>mr-query-group.ui</file>
    <file>mr-rating-card.ui</file>
    <file>mr-rejects-view.ui</file>
    <file>mr-rules-view.ui</file>
  </gresource>
</gresources>
