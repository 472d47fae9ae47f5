/* The inputs of a component, each of which can be connected without the pointer. */
#pragma once

#include "editors/component/mr-form-field.h"

#define MR_TYPE_PORT_LIST (mr_port_list_get_type ())
G_DECLARE_FINAL_TYPE (MrPortList, mr_port_list, MR, PORT_LIST, MrFormField)

GtkWidget *mr_port_list_new (MrSubject *subject);
