/* The designer: its command line, shortcuts and windows. */
#pragma once

#include <adwaita.h>

#define MR_TYPE_APPLICATION (mr_application_get_type ())
G_DECLARE_FINAL_TYPE (MrApplication, mr_application, MR, APPLICATION, AdwApplication)

MrApplication *mr_application_new (void);
