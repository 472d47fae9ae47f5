/* A folder whose files are events. It has no URL scheme: the planner takes it for the datastores of
 * a file: connection that are declared a drop folder. */
#pragma once

#include "drivers/mr-driver.h"

extern const MrDriver mr_drop_driver;
