<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer">
    <file alias="css/data.css">data.css</file>
    <file>opaque.css</file>
    <file>mr-password-prompt.ui</file>
    <file>mr-rows-grid.ui</file>
  </gresource>
</gresources>
