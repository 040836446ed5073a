<?xml version="1.0" encoding="UTF-8"?>
<!-- hadoop-lzo is not on Maven Central, but lzo-hadoop, its port to pure Java, is. It is GPL and only
     ever runs as an oracle, on a classpath of its own because it takes hadoop-lzo's class names. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>bale.interop</groupId><artifactId>parent</artifactId><version>0</version></parent>
  <artifactId>lzo</artifactId>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>${hadoop.version}</version></dependency>
    <dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-mapreduce-client-core</artifactId><version>${hadoop.version}</version></dependency>
    <dependency>
      <groupId>org.anarres.lzo</groupId><artifactId>lzo-hadoop</artifactId><version>1.0.6</version>
      <exclusions><exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
