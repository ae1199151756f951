# CPack reads this once for each generator. An archive unpacks into a folder of its own; a .deb must not.
if(CPACK_GENERATOR STREQUAL "TGZ")
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
endif()
