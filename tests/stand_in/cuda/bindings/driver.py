def cuGraphGetNodes(graph):
    return 0, [], len(graph.needs)
