core_tests += {
}
