convc_tool(convc CommandLine.cpp convc.cpp LINK ConvcReport ConvcTuning)
