<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- Each file is named after the module in it. -->
  <gresource prefix="/millrace/modules">
    <file>append.xml</file>
    <file>events.xml</file>
    <file>file.xml</file>
    <file>flag.xml</file>
    <file>flip.xml</file>
    <file>full.xml</file>
    <file>log.xml</file>
    <file>merge.xml</file>
    <file>mariadb/trigger.xml</file>
    <file>partition.xml</file>
    <file>postgresql/trigger.xml</file>
    <file>query.xml</file>
    <file>rules.xml</file>
    <file>scd2.xml</file>
    <file>stream.xml</file>
    <file>sync.xml</file>
    <file>trigger.xml</file>
    <file>trino/append.xml</file>
    <file>trino/compare.lua</file>
    <file>trino/merge.xml</file>
    <file>trino/rules.xml</file>
    <file>trino/scd2.xml</file>
    <file>trino/steps.inc</file>
    <file>trino/sync.xml</file>
  </gresource>
</gresources>
