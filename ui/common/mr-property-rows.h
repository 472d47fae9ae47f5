/* A group of rows that edit the properties in a table of specs: a switch for a boolean, a list for
 * a choice, connection, datastore or mapping, and an entry for the rest. An entry is saved on Enter
 * and when the focus leaves it. A value that is refused stays, with the reason below the rows. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_PROPERTY_ROWS (mr_property_rows_get_type ())
G_DECLARE_FINAL_TYPE (MrPropertyRows, mr_property_rows, MR, PROPERTY_ROWS, AdwPreferencesGroup)

/* Makes the change in @edit, which the rows then apply. A NULL @value unsets the property. */
typedef gboolean (*MrPropertyEditFunc) (MrEdit *edit, const char *property, const char *value,
                                        gpointer data, GError **error);
typedef gboolean (*MrPropertyFilterFunc) (const MrPropertySpec *spec, gpointer data);

GtkWidget *mr_property_rows_new (MrDocument *document, MrPropertyEditFunc edit, gpointer data);

/* Replaces the rows with one for each of @specs (nullable), which must outlive them, that is not
 * internal and that @filter (nullable) accepts. */
void mr_property_rows_set_specs (MrPropertyRows *self, const MrPropertySpec *specs,
                                 MrPropertyFilterFunc filter);
/* Adds one row. With @choices (nullable; copied) it is a list of those, whatever its kind. */
void mr_property_rows_add (MrPropertyRows *self, const MrPropertySpec *spec,
                           const char *const *choices);

/* Both show values without editing anything, and leave what is being typed alone unless its value
 * has changed. A NULL @value shows the fallback. */
void mr_property_rows_set_value (MrPropertyRows *self, const char *property, const char *value);
void mr_property_rows_set_values (MrPropertyRows *self, const MrProperties *properties);

/* Saves what is being typed. Call it before the edit function turns to another object. */
void mr_property_rows_flush (MrPropertyRows *self);

/* The edit function for the object of the MrPage @page. */
gboolean mr_property_edit_page (MrEdit *edit, const char *property, const char *value,
                                gpointer page, GError **error);
