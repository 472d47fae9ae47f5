<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer">
    <file alias="css/mapping-editors.css">mapping-editors.css</file>
    <file>component/mr-entry-list.ui</file>
    <file>component/mr-entry-row.ui</file>
    <file>component/mr-form-field.ui</file>
    <file>component/mr-item-detail.ui</file>
    <file>component/mr-proposal.ui</file>
  </gresource>
  <gresource prefix="/org/millrace/Designer/editors">
    <file>mr-component-editor.ui</file>
    <file>mr-how-page.ui</file>
    <file>mr-module-page.ui</file>
    <file>mr-plan-view.ui</file>
    <file>mr-select-editor.ui</file>
    <file>mr-sql-dialog.ui</file>
    <file>mr-sql-page.ui</file>
    <file>mr-step-card.ui</file>
    <file>mr-strategy-card.ui</file>
    <file>mr-target-rows.ui</file>
  </gresource>
</gresources>
