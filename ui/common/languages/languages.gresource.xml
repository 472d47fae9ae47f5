<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/millrace/Designer/languages">
    <file>millrace-module.lang</file>
    <file>millrace.lang</file>
  </gresource>
</gresources>
