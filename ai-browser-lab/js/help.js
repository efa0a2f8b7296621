// The help pages have nothing to fetch.

start();
