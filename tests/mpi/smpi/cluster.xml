<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-511" speed="1Gf" bw="1.25GBps" lat="1us"
           sharing_policy="SPLITDUPLEX"/>
</platform>
